#include "clang_notes.h"

#include "clang_signature.h"

#include "clang/AST/Attr.h"
#include "clang/AST/Decl.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Path.h"

using namespace clang;

// The kinds are named in src/clang.rs.
static void note(llvm::GlobalObject &On, StringRef Kind, StringRef Text) {
  llvm::LLVMContext &Context = On.getContext();
  On.setMetadata(Kind, llvm::MDNode::get(Context, llvm::MDString::get(Context, Text)));
}

// clang takes its own spelling of `__cluster_dims__` for any target, and emits it only for AMD's.
static void keepClusterSize(const FunctionDecl &Kernel, llvm::Function &F) {
  auto *Cluster = Kernel.getAttr<CUDAClusterDimsAttr>();
  if (!Cluster)
    return;
  auto Size = [&](const Expr *Axis) {
    return std::to_string(Axis ? Axis->EvaluateKnownConstInt(Kernel.getASTContext()).getZExtValue() : 1);
  };
  F.addFnAttr("nvvm.cluster_dim", Size(Cluster->getX()) + "," + Size(Cluster->getY()) + "," + Size(Cluster->getZ()));
}

// What a line table would say. Counting lines reads the file, so only a kernel gets its line.
static void notePlace(CompilerInstance &Compiler, const FunctionDecl &Definition, llvm::Function &F, bool IsKernel) {
  const SourceManager &Sources = Compiler.getSourceManager();
  SourceLocation At = Sources.getExpansionLoc(Definition.getLocation());
  PresumedLoc Presumed = IsKernel ? Sources.getPresumedLoc(At) : PresumedLoc();
  SmallString<256> File(Presumed.isValid() ? StringRef(Presumed.getFilename()) : Sources.getFilename(At));
  for (auto &[From, To] : llvm::reverse(Compiler.getCodeGenOpts().DebugPrefixMap))
    if (llvm::sys::path::replace_path_prefix(File, From, To))
      break;
  note(F, "kpipe.place", (Twine(Presumed.isValid() ? Presumed.getLine() : 0) + ":" + File).str());
}

static bool isDeclaredForDevice(const VarDecl &Variable) {
  auto IsWritten = [](const Attr *Given) { return Given && !Given->isImplicit(); };
  return Variable.isFileVarDecl() && !Variable.getType().isConstant(Variable.getASTContext()) &&
         (IsWritten(Variable.getAttr<CUDADeviceAttr>()) || IsWritten(Variable.getAttr<CUDAConstantAttr>()));
}

void noteDeclarations(CompilerInstance &Compiler, CodeGenerator &Generator) {
  bool HasLines = Compiler.getCodeGenOpts().getDebugInfo() != llvm::codegenoptions::NoDebugInfo;
  for (llvm::Function &F : *Generator.GetModule()) {
    bool IsKernel = F.getCallingConv() == llvm::CallingConv::PTX_Kernel;
    if (F.isDeclaration() || (HasLines && !IsKernel))
      continue;
    auto *Function = dyn_cast_or_null<FunctionDecl>(Generator.GetDeclForMangledName(F.getName()));
    const FunctionDecl *Definition = Function ? Function->getDefinition() : nullptr;
    if (!Definition)
      continue;
    if (!HasLines)
      notePlace(Compiler, *Definition, F, IsKernel);
    if (IsKernel) {
      note(F, "kpipe.declared", describeParameters(*Definition));
      keepClusterSize(*Definition, F);
    }
  }
  for (llvm::GlobalVariable &V : Generator.GetModule()->globals()) {
    auto *Variable = V.isDeclaration() ? nullptr : dyn_cast_or_null<VarDecl>(Generator.GetDeclForMangledName(V.getName()));
    if (Variable && (V.isExternallyInitialized() || isDeclaredForDevice(*Variable)))
      note(V, "kpipe.declared", describeVariable(*Variable));
  }
}
