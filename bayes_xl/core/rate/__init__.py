"""What a Belief, one Beta or a mixture, says about one rate."""
