#include "clang_lenience.h"

#include "clang/AST/ExprCXX.h"
#include "clang/Basic/DiagnosticParse.h"
#include "clang/Basic/DiagnosticSema.h"
#include "clang/Sema/TemplateInstCallback.h"

using namespace clang;

bool isForgiven(const Diagnostic &Info, const Sema &S) {
  switch (Info.getID()) {
  case diag::err_pragma_loop_precedes_nonloop:
    return true;
  // In an instance clang would drop the expression.
  case diag::err_typename_missing:
  case diag::err_template_arg_must_be_type_suggest:
    return !S.inTemplateInstantiation();
  default:
    return false;
  }
}

namespace {
bool takesTypeAt(const OverloadExpr &Callee, unsigned Index) {
  bool IsTaken = false;
  for (const NamedDecl *D : Callee.decls()) {
    auto *Template = dyn_cast<FunctionTemplateDecl>(D->getUnderlyingDecl());
    if (!Template)
      continue;
    for (auto [At, Parameter] : llvm::enumerate(*Template->getTemplateParameters()))
      // A pack takes all later arguments.
      if (At == Index || Parameter->isParameterPack()) {
        if (!isa<TemplateTypeParmDecl>(Parameter))
          return false;
        IsTaken = true;
        break;
      }
  }
  return IsTaken;
}

TemplateArgumentLoc asType(ASTContext &AST, const DependentScopeDeclRefExpr &Name) {
  QualType Type = AST.getDependentNameType(ElaboratedTypeKeyword::Typename, Name.getQualifier(),
                                           Name.getDeclName().getAsIdentifierInfo());
  TypeSourceInfo *Written = AST.CreateTypeSourceInfo(Type);
  auto Places = Written->getTypeLoc().castAs<DependentNameTypeLoc>();
  Places.setElaboratedKeywordLoc(Name.getBeginLoc());
  Places.setQualifierLoc(Name.getQualifierLoc());
  Places.setNameLoc(Name.getLocation());
  return TemplateArgumentLoc(TemplateArgument(Type), Written);
}

void mend(ASTContext &AST, Stmt &In) {
  if (auto *Callee = dyn_cast<OverloadExpr>(&In))
    for (auto [Index, Argument] : llvm::enumerate(Callee->template_arguments())) {
      if (Argument.getArgument().getKind() != TemplateArgument::Expression)
        continue;
      auto *Name = dyn_cast<DependentScopeDeclRefExpr>(Argument.getArgument().getAsExpr());
      if (Name && Name->getDeclName().isIdentifier() && !Name->hasExplicitTemplateArgs() && takesTypeAt(*Callee, Index))
        const_cast<TemplateArgumentLoc &>(Argument) = asType(AST, *Name);
    }
  for (Stmt *Child : In.children())
    if (Child)
      mend(AST, *Child);
}

struct Typenames final : TemplateInstantiationCallback {
  llvm::DenseSet<const FunctionDecl *> Mended;

  void initialize(const Sema &) override {}
  void finalize(const Sema &) override {}
  void atTemplateEnd(const Sema &, const Sema::CodeSynthesisContext &) override {}
  void atTemplateBegin(const Sema &S, const Sema::CodeSynthesisContext &Step) override {
    if (Step.Kind != Sema::CodeSynthesisContext::TemplateInstantiation)
      return;
    auto *Instance = dyn_cast_or_null<FunctionDecl>(Step.Entity);
    const FunctionDecl *Pattern = Instance ? Instance->getTemplateInstantiationPattern() : nullptr;
    if (Pattern && Pattern->hasBody() && Mended.insert(Pattern).second)
      mend(S.Context, *Pattern->getBody());
  }
};

bool takesOnlyTypes(const TemplateDecl &Template) {
  return llvm::all_of(*Template.getTemplateParameters(), [](const NamedDecl *Parameter) {
    auto *Type = dyn_cast<TemplateTypeParmDecl>(Parameter);
    return Type && !Type->isParameterPack() && !Type->hasDefaultArgument() && !Type->hasTypeConstraint();
  });
}

ClassTemplateDecl *renamedBy(const TypeAliasTemplateDecl &Alias) {
  QualType Meant = Alias.getTemplatedDecl()->getUnderlyingType();
  auto *Instance = Meant.hasQualifiers() ? nullptr : dyn_cast<TemplateSpecializationType>(Meant);
  auto *Class = Instance ? dyn_cast_or_null<ClassTemplateDecl>(Instance->getTemplateName().getAsTemplateDecl()) : nullptr;
  if (!Class || !takesOnlyTypes(Alias) || !takesOnlyTypes(*Class) || Alias.getTemplateParameters()->getRequiresClause())
    return nullptr;
  auto IsPassedOn = [](const TemplateArgument &Argument, const NamedDecl *Parameter) {
    auto *Type = dyn_cast<TemplateTypeParmType>(Argument.getAsType());
    return Type && !Argument.getAsType().hasQualifiers() && Type->getDecl() == Parameter;
  };
  return llvm::equal(Instance->template_arguments(), *Alias.getTemplateParameters(), IsPassedOn) ? Class : nullptr;
}

void resolveRenamedTemplates(ASTContext &AST, DeclContext &Scope) {
  for (Decl *D : llvm::to_vector(Scope.noload_decls())) {
    if (auto *Inner = dyn_cast<NamespaceDecl>(D))
      resolveRenamedTemplates(AST, *Inner);
    auto *Alias = dyn_cast<TypeAliasTemplateDecl>(D);
    ClassTemplateDecl *Class = Alias && !Alias->isInvalidDecl() ? renamedBy(*Alias) : nullptr;
    // The namespace around an inline one would go on finding the alias too.
    if (!Class || Scope.isInlineNamespace())
      continue;
    // As if it said `using Class;`, under the alias's name.
    SourceLocation Place = Alias->getLocation();
    auto *Using = UsingDecl::Create(AST, &Scope, Place, {}, {Alias->getDeclName(), Place}, /*HasTypenameKeyword=*/false);
    auto *Name = UsingShadowDecl::Create(AST, &Scope, Place, Alias->getDeclName(), Using, Class);
    Using->addShadowDecl(Name);
    Scope.removeDecl(Alias);
    Scope.addDecl(Name);
  }
}
} // namespace

void resolveRenamedTemplates(ASTContext &AST, DeclGroupRef Group) {
  for (Decl *D : Group)
    if (auto *Namespace = dyn_cast<NamespaceDecl>(D))
      resolveRenamedTemplates(AST, *Namespace);
}

void supplyTypenames(Sema &S) { S.TemplateInstCallbacks.push_back(std::make_unique<Typenames>()); }
