"""`python -m bayes_xl` is the command `bayes-xl`, for when that is not on the PATH."""

from bayes_xl.cli import main

if __name__ == "__main__":
    main()
