"""The mathematics, on numpy arrays. It knows nothing of cells or workbooks.

Unless a docstring says otherwise, a function takes 1-D float arrays of one length, a row for each
question, already inside their domains, and leaves them unchanged. It gives NaN in a row that has
no answer, or none to the promised accuracy. Callers silence numpy's floating-point warnings.
"""
