"""A loss of one's own: log cosh x, a smooth relative of Huber's loss."""

import numpy as np

import hdrobust as hd

loss = hd.CustomLoss(rho=lambda x: np.logaddexp(x, -x) - np.log(2), psi=np.tanh)
