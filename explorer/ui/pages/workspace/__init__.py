"""The Workspace page. What is kept for me?"""
