package dev.berth.topology.internal;

import static java.util.Objects.requireNonNull;

import dev.berth.core.internal.ledger.Allocation;
import dev.berth.core.model.Gpu;
import dev.berth.topology.Chain;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Questions about what a tenant owns, and charges for pods that already have their cards. */
public final class Quotas {
  private final Cells cells;

  public Quotas(Cells cells) {
    this.cells = cells;
  }

  /** Returns the names of the chains that hold a tenant's unpinned quota, or one of its pins. */
  public Set<String> chainsOf(String tenant, @Nullable String pin) {
    Set<String> names = new LinkedHashSet<>();
    for (ChainState chain : cells.chains()) {
      if (pin == null ? chain.hasQuotaOf(tenant) : pinOf(chain, tenant, pin) != null) {
        names.add(chain.config.name());
      }
    }
    return names;
  }

  /**
   * Returns the names of the chains whose leaf type, or whose nodes' cards, go by one of these
   * names.
   */
  public Set<String> chainsWithCards(Set<String> names) {
    Set<String> found = new LinkedHashSet<>();
    for (ChainState chain : cells.chains()) {
      if (names.contains(chain.config.cardType())
          || !Collections.disjoint(names, chain.models.elementSet())) {
        found.add(chain.config.name());
      }
    }
    return found;
  }

  private static Chain.@Nullable Pin pinOf(ChainState chain, String tenant, String id) {
    return chain.config.pins().stream()
        .filter(pin -> pin.id().equals(id) && pin.tenant().equals(tenant))
        .findAny()
        .orElse(null);
  }

  /** Returns the thousandths of cards that a guaranteed claimant owns, used or not. */
  public long owned(CellRequest cellRequest) {
    String tenant = requireNonNull(cellRequest.tenant());
    long cards = 0;
    for (ChainState chain : cells.chains()) {
      if (!cellRequest.mayUse(chain.config.name())) {
        continue;
      }
      if (cellRequest.pin() != null) {
        Chain.Pin pin = pinOf(chain, tenant, cellRequest.pin());
        cards += pin == null ? 0 : chain.size(pin.level());
      } else {
        for (Chain.Quota quota : chain.config.quotas()) {
          cards +=
              quota.tenant().equals(tenant) ? (long) quota.count() * chain.size(quota.level()) : 0;
        }
      }
    }
    return cards * Gpu.WHOLE;
  }

  /**
   * Returns the thousandths of cards that started guaranteed pods take of what the claimant owns.
   */
  public long used(CellRequest cellRequest) {
    long used = 0;
    for (ChainState chain : cells.chains()) {
      if (cellRequest.mayUse(chain.config.name())) {
        used += chain.charged(requireNonNull(cellRequest.tenant()), cellRequest.pin());
      }
    }
    return used;
  }

  /**
   * Keeps every cell of a tenant's chains bound while a trial empties them, until the result is
   * run. Room that is held for later must be bound now, beside the pods that it outwaits.
   */
  public Runnable keepBound(String tenant) {
    List<Cell> kept = new ArrayList<>();
    cells.chainsOf(tenant).forEach(chain -> kept.addAll(chain.boundCells()));
    kept.forEach(cell -> requireNonNull(cell.chain().binding(cell)).allocations++);
    return () -> kept.forEach(cell -> cell.chain().letGo(cell));
  }

  /** Whether an allocation that is not booked could be, with the charge it has. */
  public boolean canBook(Allocation allocation) {
    if (!(allocation.charge() instanceof QuotaCharge charge)) {
      return true;
    }
    List<Cell> taken = new ArrayList<>();
    boolean fits = true;
    for (Cell cell : charge.cells) {
      Binding binding = cell.chain().binding(cell);
      if (binding != null) {
        fits &= binding.serves(charge.tenant, charge.pin);
      } else if (cell.chain().tryTake(cell, charge.tenant)) {
        taken.add(cell);
      } else {
        fits = false;
      }
    }
    taken.forEach(cell -> cell.chain().giveBack(cell, charge.tenant));
    return fits;
  }

  /**
   * Returns a charge for the cards that an uncharged allocation has, or null if the quota cannot
   * cover them. Cards that are in no cell need no cover, unless that is all of them.
   *
   * @param recorded the type of the cell that each card was charged to, which is tried first
   */
  public @Nullable QuotaCharge cover(
      Allocation allocation, String tenant, @Nullable String pin, Map<Integer, String> recorded) {
    List<Cell> covering = new ArrayList<>();
    List<Cell> taken = new ArrayList<>();
    long open = allocation.gpus().bits();
    boolean covered = cells.config().tenants().contains(tenant);
    while (open != 0 && covered) {
      int card = Long.numberOfTrailingZeros(open);
      Site site = cells.siteOf(allocation.node(), 1L << card);
      if (site == null) {
        open &= open - 1;
        continue;
      }
      Binding binding = site.bindingOf(card);
      Cell cell = binding != null && binding.serves(tenant, pin) ? binding.cell : null;
      if (binding == null && pin == null) {
        cell = take(site, open & site.cards, tenant, recorded.getOrDefault(card, ""), taken);
      }
      covered = cell != null;
      if (cell != null) {
        covering.add(cell);
        open &= ~cell.cardsOn(site);
      }
    }
    taken.forEach(cell -> cell.chain().giveBack(cell, tenant));
    boolean inNoCell = covering.isEmpty() && !allocation.pod().gpuClaims().isEmpty();
    return covered && !inNoCell ? new QuotaCharge(tenant, pin, covering) : null;
  }

  /**
   * Takes a cell around the lowest open card: as recorded, else the smallest that covers the most.
   */
  private static @Nullable Cell take(
      Site site, long open, String tenant, String recordedType, List<Cell> taken) {
    int card = Long.numberOfTrailingZeros(open);
    List<Cell> choices =
        IntStream.rangeClosed(0, site.chain.top)
            .mapToObj(level -> site.cellHolding(card, level))
            .sorted(
                Comparator.comparing((Cell cell) -> !cell.type().equals(recordedType))
                    .thenComparingInt(cell -> -Long.bitCount(cell.cardsOn(site) & open)))
            .toList();
    for (Cell cell : choices) {
      if (site.chain.tryTake(cell, tenant)) {
        taken.add(cell);
        return cell;
      }
    }
    return null;
  }
}
