package dev.berth.topology.internal;

import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * On whose behalf a pod is placed, and where its cards may come from.
 *
 * @param tenant whose quota is charged; null for a pod that only borrows
 * @param chains the chains that it may use, {@link #OUTSIDE} for cards in none; null for all
 * @param cards the cards that it may use on any node, as bits
 */
public record CellRequest(
    @Nullable String tenant, @Nullable String pin, @Nullable Set<String> chains, long cards) {
  /** Stands for the cards that are in no cell. */
  public static final String OUTSIDE = "";

  /** Keeps it to one chain, and so to none if it may not use that one. */
  public CellRequest inChain(String chain) {
    return new CellRequest(tenant, pin, mayUse(chain) ? Set.of(chain) : Set.of(), cards);
  }

  public CellRequest onCards(long allowed) {
    return new CellRequest(tenant, pin, chains, allowed);
  }

  boolean mayUse(String chain) {
    return chains == null || chains.contains(chain);
  }
}
