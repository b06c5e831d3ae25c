"""The Data page. What is in my graph?"""
