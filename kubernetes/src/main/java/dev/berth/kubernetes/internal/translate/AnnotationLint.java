package dev.berth.kubernetes.internal.translate;

import dev.berth.core.internal.text.Spelling;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Finds Berth's own keys where they would have no effect: misspelt, or among the labels. */
final class AnnotationLint {
  private static final List<String> FOR_USERS =
      Keys.USER_ANNOTATIONS.stream().map(key -> key.substring(Keys.PREFIX.length())).toList();
  private static final Set<String> WRITTEN_BY_BERTH =
      Set.of(
          Keys.GPUS,
          Keys.RECORD,
          Keys.RECORD_UID,
          Keys.GANG_SIZE,
          Keys.WAKE,
          Keys.UNTRACKED,
          Keys.EVICTING);

  private AnnotationLint() {}

  static void check(Map<String, String> annotations, Map<String, String> labels, Faults faults) {
    for (String key : annotations.keySet()) {
      if (key.startsWith(Keys.PREFIX)
          && !Keys.USER_ANNOTATIONS.contains(key)
          && !WRITTEN_BY_BERTH.contains(key)) {
        String remedy = Spelling.remedy(key.substring(Keys.PREFIX.length()), FOR_USERS);
        faults.add(Refusal.Cause.BAD_ANNOTATION, key, "is not an annotation of Berth's; " + remedy);
      }
    }
    for (String key : Keys.USER_ANNOTATIONS) {
      if (labels.containsKey(key) && !annotations.containsKey(key)) {
        faults.add(Refusal.Cause.BAD_ANNOTATION, key, "is only a label; add it as an annotation");
      }
    }
  }
}
