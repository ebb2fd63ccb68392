"""The HTML report: data.py converts conversations to JSON, and page/ renders it in a browser."""

from .data import build_page_data
from .writing import get_default_title, write_page, write_report

__all__ = ["build_page_data", "get_default_title", "write_page", "write_report"]
