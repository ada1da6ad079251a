"""One module for each part of a study: read marts, call stats, return rows."""
