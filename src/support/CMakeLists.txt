wavestep_layer(support USES Threads::Threads)
