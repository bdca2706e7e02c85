"""The two stores: a database that keeps everything, and the lessons file that people share."""
