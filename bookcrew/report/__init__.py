"""What people read: terminal output and the HTML pages."""
