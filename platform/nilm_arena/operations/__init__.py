"""Running the site: health, workers and queues, backups."""
