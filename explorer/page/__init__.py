"""The page: one offline HTML file about a run or a comparison, to send or to show in a notebook."""
