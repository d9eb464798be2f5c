# Only other kernels call this module, through src/_core/utterance_attention.pxd.
