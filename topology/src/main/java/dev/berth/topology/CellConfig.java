package dev.berth.topology;

import static dev.berth.core.internal.text.Arguments.requireNoNulls;
import static java.util.Objects.requireNonNull;

import dev.berth.core.model.Gpu;
import dev.berth.core.model.Node;
import dev.berth.core.model.Resource;
import dev.berth.core.model.Resources;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Checked cell trees and tenants, in which every tenant can have its whole quota at once. Immutable
 * and thread-safe.
 */
public final class CellConfig {
  private static final CellConfig NONE = new CellConfig(List.of(), Set.of());

  private final List<Chain> chains;
  private final Set<String> tenants;

  CellConfig(List<Chain> chains, Set<String> tenants) {
    this.chains = List.copyOf(chains);
    this.tenants = Collections.unmodifiableSet(new LinkedHashSet<>(tenants));
  }

  /** Returns the configuration without cells or tenants. */
  public static CellConfig none() {
    return NONE;
  }

  /** Starts with no types, cells or tenants. */
  public static Builder builder() {
    return new Builder();
  }

  /** In the order of their first cells. */
  public List<Chain> chains() {
    return chains;
  }

  /** In the order declared, those that own nothing included. */
  public Set<String> tenants() {
    return tenants;
  }

  /**
   * Returns a node for each one that the cells name, with their cards, each of its leaf type as the
   * model, and no other limit. It suits simulations that know nothing else about the nodes.
   */
  public List<Node> impliedNodes() {
    Map<String, Node.Builder> nodes = new LinkedHashMap<>();
    for (Chain chain : chains) {
      for (int i = 0; i < chain.nodes().size(); i++) {
        Node.Builder node = nodes.computeIfAbsent(chain.nodes().get(i), Node::builder);
        chain.cards().get(i).forEach(index -> node.gpu(Gpu.of(index, chain.cardType())));
      }
    }
    return nodes.values().stream().map(node -> node.unlimited(true).build()).toList();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof CellConfig that
        && chains.equals(that.chains)
        && tenants.equals(that.tenants);
  }

  @Override
  public int hashCode() {
    return Objects.hash(chains, tenants);
  }

  @Override
  public String toString() {
    return "CellConfig" + chains;
  }

  /** Collects the parts in any order. {@link #build} checks them all together. Not thread-safe. */
  public static final class Builder {
    private final Problems problems = new Problems();
    private final CellTypes types = new CellTypes(problems);
    private final List<PhysicalCell> cells = new ArrayList<>();
    private final Map<String, TenantSpec> tenants = new LinkedHashMap<>();

    private Builder() {}

    /** Declares a type made of {@code count} cells of another. A type not declared is a card. */
    public Builder cellType(String name, String childType, int count) {
      requireNonNull(name, "name");
      requireNonNull(childType, "childType");
      types.declare(name, childType, count, false);
      return this;
    }

    /** Like {@link #cellType}, for a type whose cells are nodes. */
    public Builder nodeType(String name, String childType, int count) {
      requireNonNull(name, "name");
      requireNonNull(childType, "childType");
      types.declare(name, childType, count, true);
      return this;
    }

    /** Declares what goes with each card of a type. Owners are guaranteed that much. */
    public Builder sku(String cardType, Resources perCard) {
      requireNonNull(cardType, "cardType");
      requireNonNull(perCard, "perCard");
      types.skus.put(cardType, perCard.without(Resource.GPU));
      return this;
    }

    /** Adds a top cell, which is a node or larger. */
    public Builder cell(PhysicalCell top) {
      requireNonNull(top, "top");
      cells.add(top);
      return this;
    }

    /**
     * Adds the types and cells of nodes, grouped by their labels; nodes without cards are passed
     * over. A node's type is named after its cards, as in {@code 8xA100}, and a group's after its
     * label and parts, as in {@code rack-4x8xA100}. A group whose parts are unlike is split, and
     * groups of unequal size form separate chains.
     *
     * @param levels node labels that nest, widest first
     * @param layouts how the cards of a node are linked; {@link CardLayout#flat} if unknown
     */
    public Builder nodes(
        Collection<Node> nodes, List<String> levels, Function<Node, CardLayout> layouts) {
      requireNoNulls(nodes, "nodes");
      requireNoNulls(levels, "levels");
      requireNonNull(layouts, "layouts");
      cells.addAll(new LabelCells(types, problems, layouts).group(nodes, levels));
      return this;
    }

    /**
     * Like {@link #nodes}, for nodes that may have lost cards or labels, or be gone. It adds the
     * hardware that the quotas given so far need, under names that end in {@code .berth.invalid},
     * and keeps each held cell in a chain of its tenant. Owners wait for what is missing as for
     * failed hardware. A node that holds no cell and lacks a level's label is left out.
     */
    public Builder nodesWithStandIns(
        Collection<Node> nodes,
        List<String> levels,
        Function<Node, CardLayout> layouts,
        Collection<HeldCells> held) {
      requireNoNulls(nodes, "nodes");
      requireNoNulls(levels, "levels");
      requireNonNull(layouts, "layouts");
      requireNoNulls(held, "held");
      Function<Node, CardLayout> fitting =
          node -> {
            CardLayout layout = layouts.apply(node);
            return layout.cards().size() == node.gpus().size() ? layout : CardLayout.flat(node);
          };
      List<OwnedType> owned = new ArrayList<>(OwnedType.of(tenants.values(), levels));
      owned.removeIf(type -> types.isDeclared(type.name()));
      return nodes(
          new MissingHardware(levels, owned, fitting, held).complete(nodes), levels, fitting);
    }

    /** Declares a tenant, which may own nothing and only borrow. */
    public Builder tenant(String name) {
      requireNonNull(name, "name");
      spec(name);
      return this;
    }

    /**
     * Gives a tenant cells of a type. Repeated calls add up.
     *
     * @param path the chain's top type, or that and a type below it, as in {@code RACK.NODE}
     */
    public Builder quota(String tenant, String path, int count) {
      requireNonNull(tenant, "tenant");
      requireNonNull(path, "path");
      spec(tenant).quotas().add(Map.entry(path, count));
      return this;
    }

    /** Gives a tenant the cell with this {@link PhysicalCell#pinnedId}. */
    public Builder pin(String tenant, String pinnedId) {
      requireNonNull(tenant, "tenant");
      requireNonNull(pinnedId, "pinnedId");
      spec(tenant).pins().add(pinnedId);
      return this;
    }

    private TenantSpec spec(String name) {
      return tenants.computeIfAbsent(
          name, unused -> new TenantSpec(name, new ArrayList<>(), new ArrayList<>()));
    }

    /**
     * Checks everything, in time proportional to the number of cells.
     *
     * @throws CellConfigException with every problem
     */
    public CellConfig build() {
      Problems found = problems.copy();
      types.check(cells, found);
      Hardware hardware = new Hardware(types, found);
      hardware.read(cells);
      List<Chain> chains = new Ownership(hardware, found).assign(tenants.values());
      found.throwIfAny();
      return new CellConfig(chains, tenants.keySet());
    }
  }
}
