// Reads IR, and copies parts of one module into another.
#include "shim.h"

#include "llvm/AsmParser/AsmParserContext.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

// Gives IR without debug info the lines of its own text.
static void addLinesOfText(Module &M, StringRef Name, const AsmParserContext &Places) {
  DIBuilder Builder(M);
  DIFile *File = Builder.createFile(Name, "");
  Builder.createCompileUnit(dwarf::DW_LANG_C, File, "kpipe", true, "", 0, "",
                            DICompileUnit::DebugDirectivesOnly);
  DISubroutineType *Type = Builder.createSubroutineType(Builder.getOrCreateTypeArray({}));
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    auto Start = Places.getFunctionLocation(&F);
    unsigned Line = Start ? Start->Start.Line + 1 : 0, Column = 0;
    DISubprogram *Scope = Builder.createFunction(File, F.getName(), "", File, Line, Type, Line,
                                                 DINode::FlagZero, DISubprogram::SPFlagDefinition);
    F.setSubprogram(Scope);
    for (Instruction &I : instructions(F)) {
      // The parser has no place for a call that it upgraded, which mostly stands on the next line.
      auto Place = Places.getInstructionLocation(&I);
      if (Place)
        Line = Place->Start.Line + 1;
      Column = Place ? Place->Start.Col + 1 : 0;
      I.setDebugLoc(DILocation::get(M.getContext(), Place ? Line : Line + 1, Column, Scope));
    }
  }
  Builder.finalize();
  if (!M.getModuleFlag("Debug Info Version"))
    M.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

extern "C" LLVMModuleRef kpipe_parse_ir(LLVMContextRef Context, Text Source, Text Name, bool AddLines,
                                        MessageSink Errors) {
  SourceMgr Sources;
  Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(Source.ref(), Name.ref()), SMLoc());
  auto M = std::make_unique<Module>(Name.ref(), *unwrap(Context));
  SMDiagnostic Error;
  AsmParserContext Places;
  LLParser Parser(Sources.getMemoryBuffer(1)->getBuffer(), Sources, Error, M.get(), nullptr,
                  M->getContext(), nullptr, &Places);
  // The parser's own upgrade of debug info aborts on an invalid module.
  if (Parser.Run(/*UpgradeDebugInfo=*/false)) {
    Errors.error(Error.getMessage(), std::max(Error.getLineNo(), 0), Error.getColumnNo() + 1);
    return nullptr;
  }
  bool BrokenDebugInfo = false;
  if (!verifyModule(*M, nullptr, &BrokenDebugInfo))
    UpgradeDebugInfo(*M);
  if (AddLines && M->debug_compile_units().empty())
    addLinesOfText(*M, Name.ref(), Places);
  return wrap(M.release());
}

extern "C" bool kpipe_materialize(LLVMValueRef Global) {
  return !errorToBool(unwrap<GlobalValue>(Global)->materialize());
}

// The cost is that of the listed globals, not of the module. They must include all that they refer to.
extern "C" LLVMModuleRef kpipe_extract(LLVMModuleRef From, LLVMValueRef *Globals, size_t Count) {
  const Module &Old = *unwrap(From);
  auto *New = new Module("unit", Old.getContext());
  New->setTargetTriple(Old.getTargetTriple());
  New->setDataLayout(Old.getDataLayout());
  New->setModuleInlineAsm(Old.getModuleInlineAsm());

  ArrayRef<GlobalValue *> Listed(unwrap<GlobalValue>(Globals, Count), Count);
  ValueToValueMapTy Map;
  for (GlobalValue *G : Listed) {
    if (auto *F = dyn_cast<Function>(G)) {
      auto *Copy = Function::Create(F->getFunctionType(), F->getLinkage(), F->getAddressSpace(),
                                    F->getName(), New);
      Copy->copyAttributesFrom(F);
      if (F->isDeclaration() && !F->getSubprogram())
        Copy->copyMetadata(F, 0);
      Map[G] = Copy;
    } else if (auto *V = dyn_cast<GlobalVariable>(G)) {
      auto *Copy = new GlobalVariable(*New, V->getValueType(), V->isConstant(), V->getLinkage(), nullptr,
                                      V->getName(), nullptr, V->getThreadLocalMode(), V->getAddressSpace());
      Copy->copyAttributesFrom(V);
      Map[G] = Copy;
    } else {
      Map[G] = GlobalAlias::create(G->getValueType(), G->getAddressSpace(), G->getLinkage(), G->getName(), New);
    }
  }
  for (GlobalValue *G : Listed) {
    if (auto *F = dyn_cast<Function>(G); F && !F->isDeclaration()) {
      auto *Copy = cast<Function>(Map[F]);
      for (auto [OldArgument, NewArgument] : zip(F->args(), Copy->args())) {
        NewArgument.setName(OldArgument.getName());
        Map[&OldArgument] = &NewArgument;
      }
      SmallVector<ReturnInst *> Returns;
      CloneFunctionInto(Copy, F, Map, CloneFunctionChangeType::DifferentModule, Returns);
    } else if (auto *V = dyn_cast<GlobalVariable>(G)) {
      auto *Copy = cast<GlobalVariable>(Map[V]);
      Copy->copyMetadata(V, 0);
      Copy->eraseMetadata(LLVMContext::MD_dbg);
      if (V->hasInitializer())
        Copy->setInitializer(MapValue(V->getInitializer(), Map));
    } else if (auto *A = dyn_cast<GlobalAlias>(G)) {
      cast<GlobalAlias>(Map[A])->setAliasee(MapValue(A->getAliasee(), Map));
    }
  }
  if (NamedMDNode *Units = New->getNamedMetadata("llvm.dbg.cu"); Units && !Units->getNumOperands())
    Units->eraseFromParent();
  if (NamedMDNode *Flags = Old.getModuleFlagsMetadata())
    for (MDNode *Flag : Flags->operands())
      New->getOrInsertModuleFlagsMetadata()->addOperand(MapMetadata(Flag, Map, RF_NullMapMissingGlobalValues));
  return wrap(New);
}
