"""The Lab: the feedback loop, the classic mistakes, and exercises."""
