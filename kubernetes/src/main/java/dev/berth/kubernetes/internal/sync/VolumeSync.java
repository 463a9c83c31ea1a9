package dev.berth.kubernetes.internal.sync;

import dev.berth.core.model.Node;
import dev.berth.core.plugin.Filter;
import dev.berth.core.plugin.Profile;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives the dispatcher its nodes with their storage, and the volumes' filter while pods need it.
 */
final class VolumeSync {
  /** How long a volume may stay attached after its pod, and the filter outlast its last pod. */
  private static final Duration GRACE = Duration.ofMinutes(1);

  private final SessionState state;

  /** Without their storage. */
  private final Map<String, Node> nodes = new LinkedHashMap<>();

  /**
   * As the dispatcher has them, to skip the kubelets' frequent updates that change nothing here.
   */
  private final Map<String, Node> given = new HashMap<>();

  /** The policy's own profile, while the filter is added to it. */
  private @Nullable Profile plain;

  private @Nullable Instant filterNeededAt;

  VolumeSync(SessionState state) {
    this.state = state;
  }

  void putNode(Node bare) {
    nodes.put(bare.name(), bare);
    Node node = state.storage.addTo(bare);
    if (!node.equals(given.put(node.name(), node))) {
      state.dispatcher.putNode(node);
      state.nodeChangedAt.put(node.name(), state.now());
      state.markChanged();
    }
  }

  void forgetNode(String name) {
    nodes.remove(name);
    given.remove(name);
  }

  void podEnded(PodState pod) {
    state.storage.release(pod.key).ifPresent(overdue -> state.tasks().after(GRACE, overdue));
  }

  void profileReplaced() {
    plain = null;
  }

  /** Has the readers of outdated objects translated again, and then updates the nodes. */
  void flush(Consumer<ObjectKey> rereadReaders) {
    for (List<ObjectKey> keys = state.storage.takeOutdatedReads();
        !keys.isEmpty();
        keys = state.storage.takeOutdatedReads()) {
      keys.forEach(rereadReaders);
    }
    state.storage.takeOutdated(nodes).forEach(this::putNode);
    Optional<Filter> filter = state.storage.filter();
    if (filter.isPresent()) {
      filterNeededAt = state.now();
      if (plain == null) {
        plain = state.dispatcher.profile();
        state.dispatcher.setProfile(plain.plus(filter.get()));
        state.markChanged();
      }
    } else if (plain != null && !state.isWithin(GRACE, filterNeededAt)) {
      state.dispatcher.setProfile(plain);
      plain = null;
      state.markChanged();
    }
  }
}
