"""What each model shows of itself: its card, its picture, and how it serves newcomers."""
