#pragma once

#include "views/common/panel.h"
#include "views/sweep/grid_model.h"

class QLabel;
class QProgressBar;
class QTableView;
class QTextBrowser;
class QToolButton;

namespace stridescope::panels {

class OutdatedVeil;

/// A sweep as it goes and once it has ended: its grid, and a sentence for each finding.
class SweepPanel final : public Panel {
    Q_OBJECT

public:
    SweepPanel();

    /// `report` is null until the first cases have run.
    void showSweep(SweepPointer report, bool isRunning, const QString& summary);
    void clear() { showSweep(nullptr, false, {}); }
    /// What the terminal showed of a sweep that was saved.
    void showSavedReport(const QString& report);
    /// The script has been edited since.
    void markOutdated();

signals:
    void startRequested();
    void stopRequested();
    void caseChosen(const trials::Case& one, const std::string& name);
    void exportRequested(const sweep::SweepFinding& finding);

private:
    void refresh() override;
    QString notice() const;
    void listFindings();

    SweepPointer m_report;
    bool m_isRunning = false;
    bool m_isOutdated = false;
    QString m_summaryText;
    QString m_savedReport;
    QString m_listed;
    GridModel* m_model;
    QToolButton* m_button;
    QLabel* m_summary;
    QProgressBar* m_progress;
    QTableView* m_grid;
    QTextBrowser* m_findings;
    QLabel* m_notice;
    std::array<OutdatedVeil*, 2> m_veils{};
};

} // namespace stridescope::panels
