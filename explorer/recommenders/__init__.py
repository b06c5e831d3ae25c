"""One file per model, with the losses and the contract that they share."""
