"""Where graphs come from: files, examples, generators and the catalogue; and their portraits."""
