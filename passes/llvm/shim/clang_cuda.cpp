#include "clang_cuda.h"

#include "clang_lenience.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/GlobalDecl.h"
#include "clang/Frontend/MultiplexConsumer.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/SemaCUDA.h"

using namespace clang;

const FunctionDecl *HostErrors::hostFunction() const {
  if (!Compiler.getLangOpts().CUDAIsDevice || !Compiler.hasSema())
    return nullptr;
  Sema &S = Compiler.getSema();
  auto *Function = dyn_cast_or_null<FunctionDecl>(S.CurContext);
  // To clang a plain lambda is for both sides; to nvcc it is for the side of the function around it.
  while (Function && isLambdaCallOperator(Function)) {
    if (auto *Device = Function->getAttr<CUDADeviceAttr>(); Device && !Device->isImplicit())
      return nullptr;
    Function = dyn_cast<FunctionDecl>(Function->getParent()->getParent());
  }
  bool IsHost = Function && S.CUDA().IdentifyTarget(Function) == CUDAFunctionTarget::Host;
  return IsHost && !Function->getDeclaredReturnType()->getContainedDeducedType() ? Function : nullptr;
}

bool HostErrors::absorb(const Diagnostic &Info, StringRef Body) {
  if (!Compiler.getLangOpts().CUDA || !Compiler.hasSema())
    return false;
  return Shared.absorb(Info) || Asm.absorb(Info, Body) || isForgiven(Info, Compiler.getSema());
}

void HostErrors::forget() {
  DiagnosticsEngine &Engine = Compiler.getDiagnostics();
  if (Engine.hasErrorOccurred() && Engine.getClient()->getNumErrors() == 0)
    Engine.Reset(/*soft=*/true);
}

bool HostErrors::reach(ArrayRef<TemplateArgument> Arguments) const {
  return llvm::any_of(Arguments, [&](const TemplateArgument &Argument) {
    if (Argument.getKind() == TemplateArgument::Pack)
      return reach(Argument.pack_elements());
    if (Argument.getKind() != TemplateArgument::Type)
      return false;
    const TagDecl *Tag = Argument.getAsType()->getPointeeOrArrayElementType()->getAsTagDecl();
    for (const DeclContext *Around = Tag; Around; Around = Around->getParent())
      if (Faulty.contains(Around))
        return true;
    auto *Instance = dyn_cast_or_null<ClassTemplateSpecializationDecl>(Tag);
    return Instance && reach(Instance->getTemplateArgs().asArray());
  });
}

bool HostErrors::reach(const FunctionDecl &Kernel) const {
  const TemplateArgumentList *Arguments = Kernel.getTemplateSpecializationArgs();
  return !Faulty.empty() && Arguments && reach(Arguments->asArray());
}

namespace {
// clang's generator gives up at the first error, so it hears of nothing until host errors are forgotten.
struct DeviceConsumer final : SemaConsumer {
  CompilerInstance &Compiler;
  std::unique_ptr<CodeGenerator> Generator;
  HostErrors &Host;
  MessageSink Findings;
  std::vector<std::function<void()>> Held;
  bool Generating = false, IsRelocatable = false;

  DeviceConsumer(CompilerInstance &Compiler, std::unique_ptr<CodeGenerator> Generator, HostErrors &Host,
                 MessageSink Findings)
      : Compiler(Compiler), Generator(std::move(Generator)), Host(Host), Findings(Findings) {}

  void hold(std::function<void()> Call) { Generating ? Call() : Held.push_back(std::move(Call)); }
  void Initialize(ASTContext &AST) override { Generator->Initialize(AST); }
  void InitializeSema(Sema &S) override {
    // Lets a launch in device code through, so that a pass refuses just the kernels that reach it.
    IsRelocatable = Compiler.getLangOpts().GPURelocatableDeviceCode;
    Compiler.getLangOpts().GPURelocatableDeviceCode = true;
    SharedVariables::prepareTemplates(S);
    supplyTypenames(S);
  }
  void HandleInlineFunctionDefinition(FunctionDecl *D) override {
    hold([this, D] { Generator->HandleInlineFunctionDefinition(D); });
  }
  void HandleTagDeclDefinition(TagDecl *D) override {
    if (!D->isInvalidDecl())
      hold([this, D] { Generator->HandleTagDeclDefinition(D); });
  }
  void HandleTagDeclRequiredDefinition(const TagDecl *D) override {
    if (!Compiler.getLangOpts().CUDAIsDevice)
      hold([this, D] { Generator->HandleTagDeclRequiredDefinition(D); });
  }
  void HandleCXXStaticMemberVarInstantiation(VarDecl *D) override {
    hold([this, D] { Generator->HandleCXXStaticMemberVarInstantiation(D); });
  }
  void HandleVTable(CXXRecordDecl *D) override {
    hold([this, D] { Generator->HandleVTable(D); });
  }
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    if (Compiler.hasSema() && Compiler.getSema().CurContext && Compiler.getSema().CurContext->isFileContext())
      Host.forget();
    for (Decl *D : Group)
      if (auto *Function = dyn_cast<FunctionDecl>(D); Function && Function->isTemplateInstantiation() && Compiler.hasSema())
        SharedVariables::completeTypes(Compiler.getSema(), *Function);
    resolveRenamedTemplates(Compiler.getASTContext(), Group);
    hold([this, Group] { generate(Group); });
    return true;
  }

  void generate(DeclGroupRef Group) {
    auto *Function = Group.isSingleDecl() ? dyn_cast<FunctionDecl>(Group.getSingleDecl()) : nullptr;
    if (!Function || !Function->hasAttr<CUDAGlobalAttr>() || !Host.reach(*Function))
      Generator->HandleTopLevelDecl(Group);
    else
      report("host-dependent", *Function);
  }

  void HandleTranslationUnit(ASTContext &AST) override {
    Compiler.getLangOpts().GPURelocatableDeviceCode = IsRelocatable;
    Host.Asm.mark();
    Host.forget();
    if (Compiler.getDiagnostics().hasErrorOccurred())
      return;
    Generating = true;
    for (auto &Call : Held)
      Call();
    survey(*AST.getTranslationUnitDecl());
    Generator->HandleTranslationUnit(AST);
  }

  void survey(const DeclContext &Scope) {
    for (Decl *D : Scope.noload_decls()) {
      if (Compiler.getSourceManager().isInSystemHeader(D->getLocation()))
        continue;
      if (isa<NamespaceDecl, LinkageSpecDecl>(D))
        survey(*cast<DeclContext>(D));
      else if (auto *Template = dyn_cast<FunctionTemplateDecl>(D)) {
        if (Template->isFirstDecl() && Template->getTemplatedDecl()->hasAttr<CUDAGlobalAttr>())
          report("template", *Template);
      } else if (auto *Function = dyn_cast<FunctionDecl>(D)) {
        if (Function->getIdentifier() && Function->getName().starts_with("__kpipe_probe"))
          if (const FunctionDecl *Kernel = probed(*Function))
            report("probe", *Function, Generator->GetMangledName(GlobalDecl(Kernel, KernelReferenceKind::Kernel)));
      }
    }
  }

  // A probe's body declares one variable, whose value is a kernel.
  static const FunctionDecl *probed(const FunctionDecl &Probe) {
    for (const Decl *D : Probe.decls())
      if (auto *Variable = dyn_cast<VarDecl>(D); Variable && Variable->getInit())
        if (auto *Name = dyn_cast<DeclRefExpr>(Variable->getInit()->IgnoreParenImpCasts()))
          if (Name->getDecl()->hasAttr<CUDAGlobalAttr>())
            return dyn_cast<FunctionDecl>(Name->getDecl());
    return nullptr;
  }

  void report(StringRef Code, const NamedDecl &About, StringRef Symbol = {}) {
    PrintingPolicy Policy = Compiler.getASTContext().getPrintingPolicy();
    Policy.SuppressUnwrittenScope = true;
    std::string Name;
    llvm::raw_string_ostream Out(Name);
    About.getNameForDiagnostic(Out, Policy, /*Qualified=*/true);
    PresumedLoc Place = Compiler.getSourceManager().getPresumedLoc(About.getLocation());
    if (Place.isValid())
      Findings({Level::Note, text(Code), text(Name), {}, text(Symbol), text(Place.getFilename()), Place.getLine(),
                Place.getColumn()});
  }
};

// clang lists device functions and unused declarations for late checks, and loads all that are listed with
// every use of the header. Neither check reports anything about a system header that was precompiled.
struct DropLateChecks final : ASTConsumer {
  CompilerInstance &Compiler;
  HostErrors &Host;

  DropLateChecks(CompilerInstance &Compiler, HostErrors &Host) : Compiler(Compiler), Host(Host) {}
  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    resolveRenamedTemplates(Compiler.getASTContext(), Group);
    return true;
  }
  void HandleTranslationUnit(ASTContext &) override {
    // A header can't hold errors in host functions, since it wouldn't know which kernels they spoil.
    Host.Asm.mark();
    if (!Host.hasFaults())
      Host.forget();
    Sema &Checks = Compiler.getSema();
    Checks.DeclsToCheckForDeferredDiags.clear();
    auto &Unused = Checks.UnusedFileScopedDecls;
    Unused.erase(Unused.begin(nullptr, /*LocalOnly=*/true), Unused.end());
  }
};
} // namespace

std::unique_ptr<ASTConsumer> deviceConsumer(CompilerInstance &Compiler, std::unique_ptr<CodeGenerator> Generator,
                                            HostErrors &Host, MessageSink Findings) {
  return std::make_unique<DeviceConsumer>(Compiler, std::move(Generator), Host, Findings);
}

std::unique_ptr<ASTConsumer> lazyHeaderConsumer(CompilerInstance &Compiler, HostErrors &Host,
                                                std::unique_ptr<ASTConsumer> Writer) {
  std::vector<std::unique_ptr<ASTConsumer>> Both;
  Both.push_back(std::make_unique<DropLateChecks>(Compiler, Host));
  Both.push_back(std::move(Writer));
  return std::make_unique<MultiplexConsumer>(std::move(Both));
}
