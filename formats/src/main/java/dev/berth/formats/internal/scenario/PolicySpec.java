package dev.berth.formats.internal.scenario;

import com.google.common.base.Ascii;
import dev.berth.core.model.Node;
import dev.berth.core.plugin.Profile;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.tree.Documents;
import dev.berth.formats.internal.tree.Value;
import dev.berth.gang.Dispatcher;
import dev.berth.gang.model.JobOrder;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import dev.berth.topology.HeldCells;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How a dispatcher should decide, as a policy file or a scenario's {@code policy} states it. */
public final class PolicySpec {
  private final Supplier<Profile> profile;
  private final List<String> levels;

  /** Null unless the cells are made from the nodes. */
  private final @Nullable Value cellsFromNodes;

  private final Value cellsKey;
  private final Value cellsRoot;
  private final CellConfig statedCells;
  private final Value tenantNames;
  private final Map<String, Set<String>> tenantNamespaces;
  private final List<Queue> queues;
  private final Consumer<Dispatcher> holds;
  private final Duration minRuntime;
  private final @Nullable Duration usageHalfLife;
  private final boolean reclaimFairShare;
  private final JobOrder order;
  private final boolean slowEviction;

  private PolicySpec(Value mapping, PluginFactories plugins) {
    profile = () -> ProfileReader.read(mapping, plugins);
    // Read once now, so that a fault shows when the file is loaded.
    ProfileReader.read(mapping, plugins);
    levels = levels(mapping.get("levels"));
    cellsKey = mapping.get("cells");
    Value root = cellsKey.isScalar() ? Documents.read(cellsKey.siblingFile()) : cellsKey;
    cellsRoot = root;
    boolean fromNodes = root.keys().contains("fromNodes");
    statedCells = fromNodes || !root.present() ? CellConfig.none() : CellReader.read(root);
    cellsFromNodes = fromNodes ? root : null;
    tenantNamespaces = tenantNamespaces(mapping.get("tenantNamespaces"));
    tenantNames = mapping.get("tenantNamespaces");
    queues = QueueReader.topLevel(mapping.get("queues"));
    holds = holds(mapping.get("reserveAfter"));
    Value shield = mapping.get("minRuntime");
    minRuntime = shield.present() ? shield.duration() : Duration.ZERO;
    usageHalfLife = halfLife(mapping.get("usageHalfLife"));
    reclaimFairShare = mapping.get("reclaimFairShare").flagOr(false);
    order = order(mapping.get("order"));
    slowEviction = mapping.get("slowEviction").flagOr(false);
  }

  /**
   * Reads a YAML or JSON file, whose keys may stand under {@code policy}.
   *
   * @throws InputException if it cannot be used
   */
  public static PolicySpec read(Path file, PluginFactories plugins) {
    Value document = Documents.read(file);
    Versions.check(document);
    return of(
        document.keys().contains("policy")
            ? document.only("version", "policy").get("policy")
            : document,
        plugins);
  }

  /** Returns the policy that states nothing. */
  public static PolicySpec defaults() {
    return of(Value.absent(), PluginFactories.stock());
  }

  static PolicySpec of(Value mapping, PluginFactories plugins) {
    Versions.check(mapping);
    if (mapping.keys().contains("physicalCluster")) {
      throw mapping
          .get("physicalCluster")
          .error("belongs to a cell configuration; in a policy, name that file under cells");
    }
    return new PolicySpec(
        mapping.only(
            "version",
            "filters",
            "scores",
            "levels",
            "cells",
            "queues",
            "tenantNamespaces",
            "reserveAfter",
            "minRuntime",
            "usageHalfLife",
            "reclaimFairShare",
            "order",
            "slowEviction"),
        plugins);
  }

  private static Consumer<Dispatcher> holds(Value reserveAfter) {
    if (!reserveAfter.present()) {
      return Dispatcher::clearReserveAfter;
    }
    Optional<Duration> wait = reserveAfter.durationOrNever();
    return dispatcher ->
        wait.ifPresentOrElse(dispatcher::setReserveAfter, dispatcher::setReserveNever);
  }

  private static @Nullable Duration halfLife(Value time) {
    if (time.present() && time.duration().toSeconds() == 0) {
      throw time.error(
          "is \""
              + time.text()
              + "\"; use a second or more, or leave it out to count present usage alone");
    }
    return time.present() ? time.duration() : null;
  }

  private static JobOrder order(Value name) {
    JobOrder order =
        name.present() ? JobOrder.stock().get(Ascii.toLowerCase(name.name())) : JobOrder.age();
    if (order == null) {
      throw Place.of(name).unknown("order", name.name(), JobOrder.stock().keySet());
    }
    return order;
  }

  private static List<String> levels(Value list) {
    List<String> labels = new ArrayList<>();
    for (Value label : list.items()) {
      if (labels.contains(label.name())) {
        throw label.error("name each node label once");
      }
      labels.add(label.name());
    }
    return List.copyOf(labels);
  }

  /** Returns this policy for a scenario, which makes a node of each one that the cells name. */
  PolicySpec withinScenarioLimits() {
    List<List<Integer>> cardsByNode =
        statedCells.chains().stream().flatMap(chain -> chain.cards().stream()).toList();
    NodeReader.checkSize(
        cellsKey, cardsByNode.size(), cardsByNode.stream().mapToLong(List::size).sum());
    return this;
  }

  /** The policy's own file, that of its cells, and those of their link matrices. */
  public List<Path> files() {
    Value matrices = cellsRoot.get("fromNodes").get("nvidiaSmi");
    Stream<Path> named =
        matrices.keys().stream()
            .map(matrices::get)
            .filter(matrix -> !matrix.text().contains("\n"))
            .map(Value::siblingFile);
    Stream<Path> read =
        Stream.of(cellsKey.file(), cellsRoot.file()).filter(file -> !file.isEmpty()).map(Path::of);
    return Stream.concat(read, named).distinct().toList();
  }

  /** Returns new plugins each time, since those that learn cannot be shared between dispatchers. */
  public Profile profile() {
    return profile.get();
  }

  /**
   * Returns the cells. The nodes matter only to a policy that makes its cells from them.
   *
   * @throws InputException if its quotas do not suit these nodes
   */
  public CellConfig cells(Collection<Node> nodes) {
    return cells(nodes, null);
  }

  /** With the held cells, whatever hardware the nodes lack counts as failed. */
  public CellConfig cells(Collection<Node> nodes, @Nullable Collection<HeldCells> held) {
    CellConfig config =
        cellsFromNodes == null
            ? statedCells
            : CellReader.fromNodes(cellsFromNodes, nodes, levels, held);
    // A misspelt name would leave the real tenant open to all.
    for (String tenant : tenantNames.keys()) {
      if (!config.tenants().contains(tenant)) {
        throw tenantNames
            .get(tenant)
            .error("the cells have no such tenant; use one of " + config.tenants());
      }
    }
    return config;
  }

  public Map<String, Set<String>> tenantNamespaces() {
    return tenantNamespaces;
  }

  private static Map<String, Set<String>> tenantNamespaces(Value mapping) {
    Map<String, Set<String>> allowed = new HashMap<>();
    for (String tenant : mapping.keys()) {
      allowed.put(
          tenant,
          mapping.get(tenant).items().stream()
              .map(Value::name)
              .collect(Collectors.toUnmodifiableSet()));
    }
    return Map.copyOf(allowed);
  }

  public List<String> levels() {
    return levels;
  }

  public List<Queue> queues() {
    return queues;
  }

  /** Whether a simulated host leaves evicted pods where they are until they are finished. */
  public boolean slowEviction() {
    return slowEviction;
  }

  /** Replaces every setting that a policy has, with the result of {@link #cells} as the cells. */
  public void applyTo(Dispatcher dispatcher, Queues itsQueues, CellConfig resolvedCells) {
    // A plugin that cannot be made must fail before anything has changed.
    Profile plugins = profile();
    itsQueues.update(queues);
    Optional.ofNullable(usageHalfLife)
        .ifPresentOrElse(itsQueues::setUsageHalfLife, itsQueues::clearUsageHalfLife);
    itsQueues.setReclaimFairShare(reclaimFairShare);
    dispatcher.setJobOrder(order);
    dispatcher.setProfile(plugins);
    dispatcher.setLevels(levels);
    dispatcher.setCells(resolvedCells);
    holds.accept(dispatcher);
    dispatcher.setMinRuntime(minRuntime);
  }
}
