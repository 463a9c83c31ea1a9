package dev.berth.dump.internal;

import static com.google.common.base.Strings.isNullOrEmpty;

import dev.berth.core.model.Node;
import dev.berth.core.model.Pod;
import dev.berth.formats.InputException;
import dev.berth.formats.config.Policy;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.Gang;
import dev.berth.kubernetes.internal.dra.DynamicResources;
import dev.berth.kubernetes.internal.translate.Gangs;
import dev.berth.kubernetes.internal.translate.Names;
import dev.berth.kubernetes.internal.translate.Nodes;
import dev.berth.kubernetes.internal.translate.ObjectKey;
import dev.berth.kubernetes.internal.translate.Pods;
import dev.berth.kubernetes.internal.translate.TranslatedPod;
import dev.berth.kubernetes.internal.volume.Storage;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A cluster as {@code kubectl get} saved it. Not thread-safe. */
public final class Dump {
  /** The least that a pod takes once it is booked. A nearly full heap would crawl for minutes. */
  private static final int BYTES_PER_POD = 2 << 10;

  private final long heapBytes;
  private final Catalog catalog;
  private final Map<String, Node> nodes = new LinkedHashMap<>();
  private final Map<String, TranslatedPod> bound = new LinkedHashMap<>();
  private final Set<String> pending = new HashSet<>();

  private final DeferredPods deferred = new DeferredPods();
  private final MissingClaims missingClaims = new MissingClaims();
  private final Map<String, List<TranslatedPod>> gangs = new LinkedHashMap<>();

  private Dump(Set<String> schedulerNames, List<String> levels, long heapBytes) {
    this.heapBytes = heapBytes;
    catalog = new Catalog(schedulerNames, levels, deferred::changed);
  }

  /**
   * Reads one or more files. Objects of kinds that do not bear on scheduling are passed over.
   *
   * @param schedulerNames those whose pods Berth places; empty for all
   * @param levels the policy's, to which Volcano's tiers refer
   * @throws InputException if a file cannot be used, or there is no node
   */
  public static Dump read(List<Path> files, Set<String> schedulerNames, List<String> levels) {
    long heapBytes = Runtime.getRuntime().maxMemory();
    try {
      return read(files, schedulerNames, levels, heapBytes);
    } catch (OutOfMemoryError e) {
      // Safe to catch: only a command reads dumps, and what it had read is garbage by now.
      throw outgrewHeap(files.get(0).toString(), heapBytes);
    }
  }

  static Dump read(
      List<Path> files, Set<String> schedulerNames, List<String> levels, long heapBytes) {
    String file = files.get(0).toString();
    Dump dump = new Dump(schedulerNames, levels, heapBytes);
    files.forEach(each -> ItemReader.read(each, dump::add));
    if (dump.nodes.isEmpty()) {
      throw new InputException(
          file, 0, "", "has no Node; make the dump with kubectl get nodes,pods -A -o json");
    }
    dump.missingClaims.check(file);
    dump.nodes.replaceAll((name, node) -> dump.catalog.devices().addTo(node));
    dump.deferred.drain(dump::translateAgain);
    for (TranslatedPod pod : dump.bound.values()) {
      List<TranslatedPod> gang =
          dump.gangs.computeIfAbsent(pod.gang().name(), unused -> new ArrayList<>(1));
      gang.add(pod);
      if (gang.size() > Gang.MAX_MEMBERS) {
        String problem = "gang %s has too many pods; the limit is %d";
        throw new InputException(
            file, 0, "", problem.formatted(pod.gang().name(), Gang.MAX_MEMBERS));
      }
    }
    return dump;
  }

  private void add(Item item) {
    if (item.kind().equals("Node") && item.group().isEmpty()) {
      Node node = Nodes.translate(item.as(io.fabric8.kubernetes.api.model.Node.class));
      nodes.put(item.name(), node);
      catalog.add(node);
    } else if (item.kind().equals("Pod") && item.group().isEmpty()) {
      addPod(item);
    } else {
      catalog.add(item);
      catalog.noteDumped(item);
      missingClaims.note(item);
    }
    if (bound.size() > heapBytes / BYTES_PER_POD) {
      throw outgrewHeap(item.source().file(), heapBytes);
    }
  }

  private static InputException outgrewHeap(String file, long heapBytes) {
    return new InputException(
        file,
        0,
        "",
        "the cluster does not fit a heap of %d MiB; give Java more, as with BERTH_JAVA_OPTS=-Xmx4g"
            .formatted(heapBytes >> 20));
  }

  private void addPod(Item item) {
    io.fabric8.kubernetes.api.model.Pod pod = item.as(io.fabric8.kubernetes.api.model.Pod.class);
    if (pod.getSpec() == null) {
      throw item.error("spec", "is missing; give the pod's nodeName and containers");
    }
    catalog.learnFrom(pod.getSpec());
    Set<ObjectKey> reads = new HashSet<>();
    TranslatedPod translated = catalog.context().noting(reads, () -> translate(pod));
    catalog.budgets().putPod(pod);
    String name = translated.name();
    bound.remove(name);
    pending.remove(name);
    deferred.remove(name);
    if (translated.phase().holdsRoom()) {
      bound.put(name, translated);
      missingClaims.noteBound(item, pod.getSpec());
      boolean hasClaims = Storage.hasClaims(pod) || DynamicResources.hasClaims(pod);
      if (!reads.isEmpty() || hasClaims) {
        deferred.put(name, item, reads, hasClaims);
      }
    } else if (translated.phase() == TranslatedPod.Phase.PENDING) {
      pending.add(name);
    }
  }

  private void translateAgain(String name, io.fabric8.kubernetes.api.model.Pod pod) {
    pod.getMetadata().setName(Names.withoutUid(name).replaceFirst(".*/", ""));
    bound.put(name, translate(pod));
  }

  private TranslatedPod translate(io.fabric8.kubernetes.api.model.Pod pod) {
    if (isNullOrEmpty(pod.getMetadata().getUid())) {
      // Keeps the pod's name apart from those of gangs.
      pod.getMetadata().setUid("dumped");
    }
    if (pod.getSpec().getPriorityClassName() != null) {
      catalog.fillInPriority(pod.getSpec());
    }
    TranslatedPod translated = Pods.translate(pod, catalog.context());
    catalog.noteClaims(pod, translated, false);
    return translated;
  }

  public int nodeCount() {
    return nodes.size();
  }

  /** The pods that hold room. */
  public int boundCount() {
    return bound.size();
  }

  /** The pods that wait for a node. They are left out of {@link #dispatcher}. */
  public int pendingCount() {
    return pending.size();
  }

  /**
   * Returns a new dispatcher that holds the nodes, bound pods and budgets.
   *
   * @throws InputException if the policy's cells have a fault other than a {@link #lack}
   */
  public Dispatcher dispatcher(Policy policy) {
    Queues queues = Queues.of();
    Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
    // A manifest may have brought slices.
    catalog.devices().takeOutdatedNodes().forEach(node -> nodes.put(node.name(), node));
    nodes.values().stream().map(catalog.storage()::addTo).forEach(dispatcher::putNode);
    policy.applyTo(dispatcher, queues, cells(policy));
    catalog
        .storage()
        .filter()
        .ifPresent(filter -> dispatcher.setProfile(dispatcher.profile().plus(filter)));
    // fit asks what would start now, so no room is reserved for gangs that wait.
    dispatcher.setReserveNever();
    catalog.budgets().all().forEach(dispatcher::putBudget);
    for (List<TranslatedPod> members : gangs.values()) {
      Gang gang = Gangs.of(members);
      dispatcher.submit(gang);
      members.forEach(pod -> bind(pod, dispatcher));
      Gangs.lastCheckpoint(members).ifPresent(time -> dispatcher.checkpointed(gang.name(), time));
    }
    catalog.devices().claims().placeholders().forEach(it -> it.bookIn(dispatcher));
    dispatcher.dispatch(time());
    return dispatcher;
  }

  private void bind(TranslatedPod translated, Dispatcher dispatcher) {
    // The pod's namespace may have been read after it.
    Map<String, String> labels = catalog.context().namespaceLabels(translated.pod().namespace());
    Pod pod =
        labels.equals(translated.pod().namespaceLabels())
            ? translated.pod()
            : translated.pod().toBuilder().namespaceLabels(labels).build();
    String node = translated.node().orElseThrow();
    translated
        .booking()
        .ifPresentOrElse(
            record -> dispatcher.bind(pod, node, record), () -> dispatcher.bind(pod, node));
    if (translated.phase() == TranslatedPod.Phase.TERMINATING) {
      dispatcher.terminating(pod.name());
    }
  }

  /** The newest pod's creation stands for the present, so that equal files give equal answers. */
  Instant time() {
    return bound.values().stream()
        .flatMap(pod -> pod.gang().submittedAt().stream())
        .max(Comparator.naturalOrder())
        .orElse(Instant.EPOCH);
  }

  /** Whether a policy gives this cluster any cells. */
  public boolean hasCells(Policy policy) {
    return !cells(policy).equals(CellConfig.none());
  }

  private CellConfig cells(Policy policy) {
    return policy.cells(
        nodes.values(), bound.values().stream().flatMap(pod -> pod.heldCells().stream()).toList());
  }

  /** Says what hardware a policy's cells need and the nodes lack, which then counts as failed. */
  public Optional<String> lack(Policy policy) {
    return policy.lack(nodes.values());
  }

  Catalog catalog() {
    return catalog;
  }

  Collection<TranslatedPod> boundPods() {
    return bound.values();
  }

  List<TranslatedPod> membersOf(String gang) {
    return gangs.getOrDefault(gang, List.of());
  }
}
