#include "clang_macros.h"

using namespace clang;

namespace {
// Each kind of file gets back what it last made of a macro, so `#undef` works as anywhere.
class Swapper final : public PPCallbacks {
public:
  Swapper(Preprocessor &PP, const ClangJob &Job) : PP(PP), Job(Job) {}

  void FileChanged(SourceLocation At, FileChangeReason, SrcMgr::CharacteristicKind Kind, FileID) override {
    StringRef File = PP.getSourceManager().getFilename(At);
    bool IsSystem = Kind != SrcMgr::C_User;
    // clang's own macros and those of the command line stand in no file.
    bool IsUsers = File.empty() ? !IsSystem : Job.IsUsersFile(Job.State, text(File), IsSystem);
    if (IsUsers == std::exchange(InUsersFile, IsUsers))
      return;
    if (Hidden.empty())
      for (const UsersMacro &Macro : ArrayRef(Job.UsersMacros, Job.UsersMacroCount))
        Hidden.emplace_back(PP.getIdentifierInfo(Macro.Name.ref()), define(Macro.Value.ref()));
    for (auto &[Name, Macro] : Hidden) {
      MacroInfo *Shown = std::exchange(Macro, PP.getMacroInfo(Name));
      if (Shown)
        PP.appendDefMacroDirective(Name, Shown, At);
      else if (Macro)
        PP.appendMacroDirective(Name, new (PP.getPreprocessorAllocator()) UndefMacroDirective(At));
    }
  }

private:
  MacroInfo *define(StringRef Value) {
    if (Value.empty())
      return nullptr;
    Token Only;
    Only.startToken();
    Only.setKind(llvm::isDigit(Value.front()) ? tok::numeric_constant : tok::raw_identifier);
    PP.CreateString(Value, Only);
    if (Only.is(tok::raw_identifier))
      PP.LookUpIdentifierInfo(Only);
    MacroInfo *Macro = PP.AllocateMacroInfo(Only.getLocation());
    Macro->setTokens(Only, PP.getPreprocessorAllocator());
    Macro->setDefinitionEndLoc(Only.getLocation());
    return Macro;
  }

  Preprocessor &PP;
  const ClangJob &Job;
  bool InUsersFile = false;
  // What the other kind of file has. Null stands for no definition.
  std::vector<std::pair<IdentifierInfo *, MacroInfo *>> Hidden;
};
} // namespace

std::unique_ptr<PPCallbacks> swapUsersMacros(Preprocessor &PP, const ClangJob &Job) {
  return std::make_unique<Swapper>(PP, Job);
}
