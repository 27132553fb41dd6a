// Lets Rust decide which optional passes run. The optimizer and the back end both ask the context's gate.
#include "shim.h"

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/OptBisect.h"

using namespace llvm;

using Ask = bool (*)(void *, Text, Text);

// Stands in its context for as long as it lives.
struct Gate final : OptPassGate {
  LLVMContext &Context;
  OptPassGate &Previous;
  void *State;
  Ask MayRun;

  Gate(LLVMContext &Context, void *State, Ask MayRun)
      : Context(Context), Previous(Context.getOptPassGate()), State(State), MayRun(MayRun) {
    Context.setOptPassGate(*this);
  }
  ~Gate() override { Context.setOptPassGate(Previous); }
  bool isEnabled() const override { return true; }
  bool shouldRunPass(StringRef Pass, StringRef Target) const override {
    return MayRun(State, text(Pass), text(Target));
  }
};

extern "C" Gate *kpipe_open_gate(LLVMContextRef Context, void *State, Ask MayRun) {
  return new Gate(*unwrap(Context), State, MayRun);
}

extern "C" void kpipe_close_gate(Gate *G) { delete G; }
