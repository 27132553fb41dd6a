#include "clang_shared.h"

#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/Sema.h"
#include "clang/Sema/TemplateInstCallback.h"

using namespace clang;

static VarDecl *asSharedWithoutInitializer(Decl *D) {
  auto *Variable = dyn_cast<VarDecl>(D);
  if (!Variable || !Variable->hasAttr<CUDASharedAttr>() || Variable->hasExternalStorage())
    return nullptr;
  if (!Variable->hasInit())
    return Variable;
  auto *Call = dyn_cast<CXXConstructExpr>(Variable->getInit()->IgnoreImplicit());
  bool IsImplicit = Call && Variable->getInitStyle() == VarDecl::CallInit && Call->getParenOrBraceRange().isInvalid();
  return IsImplicit ? Variable : nullptr;
}

bool SharedVariables::absorb(const Diagnostic &Info) {
  if (Info.getID() != diag::err_shared_var_init || Compiler.getSema().inTemplateInstantiation())
    return false;
  // A body inside a class is parsed from stored tokens, of which `revive` would not hear.
  DeclContext *Scope = Compiler.getSema().CurContext;
  for (DeclContext *Around = Scope; Around; Around = Around->getLexicalParent())
    if (Around->isRecord())
      return false;
  for (Decl *D : Scope->noload_decls())
    if (D->getLocation() == Info.getLocation())
      Refused = asSharedWithoutInitializer(D);
  return Refused;
}

void SharedVariables::revive() {
  if (VarDecl *Variable = std::exchange(Refused, nullptr)) {
    Variable->setInvalidDecl(false);
    Variable->setInit(nullptr);
  }
}

namespace {
struct DropConstructors final : TemplateInstantiationCallback {
  void initialize(const Sema &) override {}
  void finalize(const Sema &) override {}
  void atTemplateEnd(const Sema &, const Sema::CodeSynthesisContext &) override {}
  void atTemplateBegin(const Sema &, const Sema::CodeSynthesisContext &Step) override {
    if (Step.Kind != Sema::CodeSynthesisContext::TemplateInstantiation)
      return;
    auto *Instance = dyn_cast_or_null<FunctionDecl>(Step.Entity);
    if (const FunctionDecl *Pattern = Instance ? Instance->getTemplateInstantiationPattern() : nullptr)
      for (Decl *D : Pattern->decls())
        if (VarDecl *Variable = asSharedWithoutInitializer(D)) {
          // The one kind of variable that an instance leaves without an initializer.
          Variable->setObjCForDecl(true);
          Variable->setInit(nullptr);
        }
  }
};
} // namespace

void SharedVariables::prepareTemplates(Sema &S) {
  S.TemplateInstCallbacks.push_back(std::make_unique<DropConstructors>());
}

void SharedVariables::completeTypes(Sema &S, FunctionDecl &Instance) {
  for (Decl *D : Instance.noload_decls())
    if (auto *Variable = dyn_cast<VarDecl>(D); Variable && Variable->isObjCForDecl())
      S.RequireCompleteType(Variable->getLocation(), Variable->getType(), diag::err_typecheck_decl_incomplete_type);
}
