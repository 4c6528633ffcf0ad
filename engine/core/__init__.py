"""The contracts (instance, problem, reference, sampler, estimator), and the tools that every layer uses."""
