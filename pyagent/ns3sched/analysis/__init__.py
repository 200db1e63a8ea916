"""What a trace says about its policies: the summary, the causes of misses and the HTML report."""
