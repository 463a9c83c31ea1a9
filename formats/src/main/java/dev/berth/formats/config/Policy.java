package dev.berth.formats.config;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Node;
import dev.berth.core.plugin.NodeView;
import dev.berth.core.plugin.Profile;
import dev.berth.formats.InputException;
import dev.berth.formats.internal.scenario.PluginFactories;
import dev.berth.formats.internal.scenario.PolicySpec;
import dev.berth.gang.Dispatcher;
import dev.berth.queue.Queue;
import dev.berth.queue.Queues;
import dev.berth.topology.CellConfig;
import dev.berth.topology.HeldCells;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The plugins, levels, cells, queues, holds and minimum run time of a policy file. Immutable; one
 * policy can configure any number of dispatchers.
 *
 * <pre>{@code
 * Queues queues = Queues.of();
 * Dispatcher dispatcher = Dispatcher.builder().queues(queues).build();
 * nodes.forEach(dispatcher::putNode); // first, in case the cells are made fromNodes
 * Policy.read(file).applyTo(dispatcher, queues);
 * }</pre>
 */
public final class Policy {
  private final PolicySpec spec;

  private Policy(PolicySpec spec) {
    this.spec = spec;
  }

  /** Returns the default profile, without levels, cells or queues. */
  public static Policy defaults() {
    return new Policy(PolicySpec.defaults());
  }

  /**
   * Reads a YAML or JSON file, and the cell configuration that it names, in time proportional to
   * their size and cells. Later changes to them have no effect.
   *
   * @throws InputException if either cannot be used
   */
  public static Policy read(Path file) {
    return read(file, PluginCatalog.stock());
  }

  /**
   * Reads a policy that may name the filters and scores of this catalog.
   *
   * @throws InputException if it cannot be used, or a plugin refuses its arguments
   */
  public static Policy read(Path file, PluginCatalog plugins) {
    return new Policy(
        PolicySpec.read(file, new PluginFactories(plugins.filters(), plugins.scores())));
  }

  /** The file that it was read from, and then those that it names. */
  public List<Path> files() {
    return spec.files();
  }

  /** Returns new plugins each time, since those that learn cannot be shared between dispatchers. */
  public Profile profile() {
    return spec.profile();
  }

  /** The node labels that nest, widest first. */
  public List<String> levels() {
    return spec.levels();
  }

  /** The top-level queues, in the file's order. */
  public List<Queue> queues() {
    return spec.queues();
  }

  /**
   * Says whether pods of a namespace may use a tenant's cells. A tenant that {@code
   * tenantNamespaces} does not list is open to all. The host enforces this; a dispatcher does not.
   */
  public boolean tenantAdmits(String tenant, String namespace) {
    Set<String> allowed = spec.tenantNamespaces().get(tenant);
    return allowed == null || allowed.contains(namespace);
  }

  /**
   * Returns the cells. The nodes matter only to a policy that makes its cells {@code fromNodes},
   * which sorts them and reads its link matrices on each call.
   *
   * @throws InputException if such a policy does not suit these nodes
   */
  public CellConfig cells(Collection<Node> nodes) {
    return spec.cells(nodes);
  }

  /**
   * Like {@link #cells(Collection)}, for a running cluster, whose nodes may have lost cards or
   * labels for a while. Hardware that the quotas need and the nodes lack counts as failed, and the
   * held cells stay their tenants'.
   *
   * @param held those of the guaranteed pods
   * @throws InputException if the cells have some other fault
   */
  public CellConfig cells(Collection<Node> nodes, Collection<HeldCells> held) {
    return spec.cells(nodes, List.copyOf(held));
  }

  /** Returns why {@link #cells(Collection)} would refuse these nodes, if it would. */
  public Optional<String> lack(Collection<Node> nodes) {
    try {
      var unused = cells(nodes);
      return Optional.empty();
    } catch (InputException e) {
      return Optional.ofNullable(e.getMessage());
    }
  }

  /**
   * Configures a dispatcher, new or in use. What the policy leaves out goes back to its default,
   * and no pod stops. It makes several calls, so let no other thread dispatch meanwhile. Takes time
   * linear in nodes and pods.
   *
   * @param queues those that the dispatcher was built with
   * @throws IllegalArgumentException if they are others
   * @throws InputException if cells {@code fromNodes} do not suit the nodes that the dispatcher now
   *     has; then nothing has changed
   */
  public void applyTo(Dispatcher dispatcher, Queues queues) {
    applyTo(
        dispatcher,
        queues,
        cells(dispatcher.snapshot().nodes().stream().map(NodeView::node).toList()));
  }

  /** Like {@link #applyTo(Dispatcher, Queues)}, with cells that {@code cells} has returned. */
  public void applyTo(Dispatcher dispatcher, Queues queues, CellConfig cells) {
    requireNonNull(cells, "cells");
    checkArgument(
        dispatcher.queues().filter(queues::equals).isPresent(),
        "these queues are not the dispatcher's; pass those given to its builder");
    spec.applyTo(dispatcher, queues, cells);
  }
}
