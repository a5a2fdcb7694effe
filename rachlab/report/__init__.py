"""Tables and the HTML page, made from saved results only."""
