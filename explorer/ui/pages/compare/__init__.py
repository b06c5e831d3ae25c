"""The Compare page. Does depth help on this data, and which model is best?"""
