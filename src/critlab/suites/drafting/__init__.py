"""`critlab init --draft`: a model drafts a check and some tasks for each rule of the guidance."""
