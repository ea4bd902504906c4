"""What runs formulas: Excel, LibreOffice Calc and the embedded engine."""
