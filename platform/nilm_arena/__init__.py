"""The site: pages, the REST API and the rules that they share. It never imports torch."""
