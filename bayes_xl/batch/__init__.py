"""The jobs that turn tables into workbooks."""
