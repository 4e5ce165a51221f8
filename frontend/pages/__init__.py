"""The pages. They only read: their forms write through the API."""
