"""The layer above the two methods: from a scan and a request to a ``Result``."""
