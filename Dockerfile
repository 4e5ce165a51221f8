FROM python:3.12-slim

# git finds the suspects of a jump, in clones that another user owns.
RUN apt-get update && apt-get install -y --no-install-recommends git \
    && rm -rf /var/lib/apt/lists/* && git config --system safe.directory '*'

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY sizetrack sizetrack
COPY ingest ingest
COPY frontend frontend
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --uid 10001 --create-home --home-dir /data sizetrack

USER sizetrack
WORKDIR /data
ENV SIZETRACK_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
CMD ["sizetrack", "serve", "--host", "0.0.0.0", "--port", "8000"]
