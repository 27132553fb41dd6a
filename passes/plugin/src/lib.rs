//! kpipe's passes for stock `opt`: `opt -load-pass-plugin=libkpipe_plugin.so -passes=legalize-args`.

kpipe_llvm::export_plugin!(c"kpipe", &kpipe_passes::REGISTRY);
