package dev.berth.kubernetes.internal.workload;

import com.google.common.primitives.Ints;
import java.util.Map;
import java.util.OptionalInt;

/** What a pod says of itself. */
public record PodMeta(
    Map<String, String> labels, Map<String, String> annotations, Reference controller) {
  /** An owner. What is not known is empty. */
  public record Reference(String apiVersion, String kind, String name, String uid) {
    public static final Reference NONE = new Reference("", "", "", "");

    boolean is(String group, String kind) {
      return this.kind.equals(kind) && apiVersion.startsWith(group + "/");
    }
  }

  String label(String key) {
    return labels.getOrDefault(key, "");
  }

  String annotation(String key) {
    return annotations.getOrDefault(key, "");
  }

  /** These are not Berth's keys, so a value that is no index is passed over. */
  OptionalInt index(String key) {
    Integer index = Ints.tryParse(annotations.getOrDefault(key, label(key)));
    return index == null || index < 0 || index > Values.MAX
        ? OptionalInt.empty()
        : OptionalInt.of(index);
  }

  /** Names an owner, with its UID if it is the pod's controller. */
  Reference owner(String apiVersion, String kind, String name) {
    boolean direct = controller.kind.equals(kind) && controller.name.equals(name);
    return new Reference(apiVersion, kind, name, direct ? controller.uid : "");
  }
}
