"""The Lab page. What goes wrong, and can I predict it?"""
