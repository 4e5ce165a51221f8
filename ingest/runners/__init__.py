"""What calls the pipeline: Celery, threads in the server, or a waiting command."""
