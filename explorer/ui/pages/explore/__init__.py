"""The Explore page. Where does this recommendation come from?"""
