package dev.berth.kubernetes.internal.volume;

import com.google.common.base.Ascii;
import com.google.common.hash.Hashing;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Selector;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * What an unbound claim asks for. Each node has a resource that says how many such claims it could
 * serve, so a volume that comes or goes changes its nodes and no pod.
 */
record ClaimShape(
    String className,
    long bytes,
    Set<String> accessModes,
    String volumeMode,
    Selector selector,
    Resource resource) {
  static ClaimShape of(JsonNode claim, String className) {
    JsonNode spec = claim.path("spec");
    long bytes = Terms.bytes(spec.at("/resources/requests/storage"));
    Set<String> modes = new TreeSet<>(Terms.texts(spec.path("accessModes")));
    String volumeMode = spec.path("volumeMode").asString("Filesystem");
    Selector selector =
        spec.hasNonNull("selector") ? Terms.ofLabelSelector(spec.path("selector")) : Selector.any();
    String rest = modes + volumeMode + (spec.hasNonNull("selector") ? spec.path("selector") : "");
    String suffix =
        rest.equals("[ReadWriteOnce]Filesystem")
            ? ""
            : "/"
                + Hashing.sha256()
                    .hashString(rest, StandardCharsets.UTF_8)
                    .toString()
                    .substring(0, 12);
    String name =
        "volumes/"
            + Ascii.truncate(className, 253, "")
            + "/"
            + Resource.MEMORY.format(bytes)
            + suffix;
    return new ClaimShape(className, bytes, modes, volumeMode, selector, Resource.of(name));
  }

  boolean suits(PersistentVolume volume) {
    return volume.bytes() >= bytes
        && volume.volumeMode().equals(volumeMode)
        && volume.accessModes().containsAll(accessModes)
        && selector.matches(volume.labels());
  }

  /** Whether pods on several nodes may mount it. */
  boolean spansNodes() {
    return accessModes.contains("ReadWriteMany") || accessModes.contains("ReadOnlyMany");
  }
}
