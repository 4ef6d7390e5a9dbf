package vmem

func adviseHuge([]byte) {}
