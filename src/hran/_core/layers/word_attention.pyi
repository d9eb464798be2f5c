# Only other kernels call this module, through src/_core/word_attention.pxd.
