"""The Train page. What is the model learning, right now?"""
